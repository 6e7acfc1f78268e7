"""The build fills these in. A wheel's are relative to the folder that it is installed into."""

LIBRARY = r"@library@"
COMMAND = r"@command@"

pyinstaller_hook = files('hook-gpublas.py')
python_package += fs.copyfile('hook-gpublas.py')

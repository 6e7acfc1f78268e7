service_sources = files('warm_up.cpp')
service_main = []
if on_linux
  service_sources += files(
    'channel.cpp',
    'channels.cpp',
    'client.cpp',
    'control.cpp',
    'folder.cpp',
    'identity.cpp',
    'launch.cpp',
    'posix.cpp',
    'remote_device.cpp',
    'server.cpp',
    'shared_blocks.cpp',
    'socket.cpp',
    'validation.cpp',
  )
  service_main = files('main.cpp')
else
  service_sources += files('no_service.cpp')
endif

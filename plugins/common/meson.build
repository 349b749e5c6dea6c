# Compiled into each plugin that uses it.
plugin_settings_dep = declare_dependency(
  sources: files('plugin-settings.c'),
  include_directories: include_directories('.'),
)

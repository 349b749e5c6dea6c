if not mediator_peas_dep.found()
  subdir_done()
endif

logging_plugin_dir = meson.current_build_dir()
logging_plugin = shared_module(
  'logging',
  'logging-plugin.c',
  c_args: library_c_args,
  link_args: library_link_args,
  dependencies: [behaviors_dep, mediator_peas_dep, plugin_settings_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_dir,
)
configure_file(
  input: 'logging.plugin.in',
  output: 'logging.plugin',
  configuration: {'NAME': 'logging'},
  install_dir: plugin_dir,
  install_tag: 'runtime',
)

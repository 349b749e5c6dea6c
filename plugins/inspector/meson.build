# What the plugin and mediator-policy have in common.
inspector_protocol_dep = declare_dependency(
  sources: files('inspector-protocol.c'),
  include_directories: include_directories('.'),
)

if not mediator_peas_dep.found()
  subdir_done()
endif

inspector_plugin_dir = meson.current_build_dir()
inspector_plugin = shared_module(
  'inspector',
  'inspector-access.c',
  'inspector-control.c',
  'inspector-plugin.c',
  'inspector-policies.c',
  'inspector-redact.c',
  'inspector-service.c',
  'inspector-status.c',
  'inspector-watch.c',
  c_args: library_c_args,
  link_args: library_link_args,
  dependencies: [behaviors_dep, inspector_protocol_dep, mediator_peas_dep, plugin_settings_dep],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_dir,
)
configure_file(
  input: 'inspector.plugin.in',
  output: 'inspector.plugin',
  configuration: {'NAME': 'inspector'},
  install_dir: plugin_dir,
  install_tag: 'runtime',
)

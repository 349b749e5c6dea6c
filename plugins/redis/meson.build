hiredis_dep = dependency('hiredis', version: '>= 0.14', required: get_option('redis'))
if not get_option('redis').require(mediator_peas_dep.found(), error_message: 'it is a plugin, and needs libpeas').allowed() or not hiredis_dep.found()
  subdir_done()
endif

redis_plugin_dir = meson.current_build_dir()
redis_shares_dep = declare_dependency(sources: ['redis-shares.c', 'redis-table.c'], include_directories: '.', dependencies: libm_dep)
redis_plugin = shared_module(
  'redis',
  'redis-address.c',
  'redis-cause.c',
  'redis-circuit-cache.c',
  'redis-client.c',
  'redis-connection.c',
  'redis-plugin.c',
  'redis-rate-store.c',
  'redis-script.c',
  'redis-store.c',
  'redis-worker.c',
  gnome.compile_resources('redis-resources', 'redis-scripts.gresource.xml', c_name: 'redis', extra_args: '--internal'),
  c_args: library_c_args,
  link_args: library_link_args,
  dependencies: [behaviors_dep, mediator_peas_dep, hiredis_dep, redis_shares_dep, dependency('threads')],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: plugin_dir,
)

configure_file(
  input: 'redis.plugin.in',
  output: 'redis.plugin',
  configuration: {'NAME': 'redis'},
  install_dir: plugin_dir,
  install_tag: 'runtime',
)

policy_lib = static_library(
  'policy',
  'policy-advice.c',
  'policy-document.c',
  'policy-effect.c',
  'policy-layer.c',
  'policy-like.c',
  'policy-order.c',
  'policy-predicate.c',
  'policy-reader.c',
  'policy-report.c',
  'policy-set.c',
  'policy-setting.c',
  'policy-text.c',
  'policy-trail.c',
  'policy-types.c',
  'policy-value.c',
  'policy-watcher.c',
  glob_index_sources,
  c_args: library_c_args,
  dependencies: [behaviors_dep, libm_dep],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

policy_dep = declare_dependency(
  link_with: policy_lib,
  include_directories: include_directories('.'),
  dependencies: [behaviors_dep, libm_dep],
)

if mediator_peas_dep.found()
  resilient_plugin_dir = meson.current_build_dir()
  resilient_plugin = shared_module(
    'resilient',
    'resilient-plugin.c',
    c_args: library_c_args,
    link_args: library_link_args,
    dependencies: [policy_dep, mediator_peas_dep],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: plugin_dir,
  )
  configure_file(
    input: 'resilient.plugin.in',
    output: 'resilient.plugin',
    configuration: {'NAME': 'resilient'},
    install_dir: plugin_dir,
    install_tag: 'runtime',
  )
endif

subdir('tool')

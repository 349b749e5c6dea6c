json_dep = dependency('json-glib-1.0', version: '>= 1.6', required: get_option('tools'))
if not json_dep.found()
  subdir_done()
endif

cairo_dep = dependency('cairo', required: get_option('cairo'))

script_dep = declare_dependency(
  sources: files('script.c'),
  include_directories: include_directories('.'),
  dependencies: [policy_dep, json_dep],
)

policy_tool = executable(
  'mediator-policy',
  'explain.c',
  'harness.c',
  'main.c',
  cairo_dep.found() ? 'plot.c' : 'plot-none.c',
  'remote.c',
  'replay.c',
  'scenario.c',
  'simulate.c',
  'simulation.c',
  'status-printer.c',
  'summary.c',
  'timeline.c',
  'worst-case.c',
  c_args: library_c_args + [
    '-DVERSION="@0@"'.format(meson.project_version()),
    mediator_peas_dep.found() ? '-DHAVE_PEAS' : [],
  ],
  dependencies: [script_dep, cairo_dep, inspector_protocol_dep, mediator_peas_dep],
  install: true,
  install_dir: get_option(get_option('wheel') ? 'libdir' : 'bindir'),
  # So that it runs from any prefix, also one that has been moved.
  install_rpath: get_option('prefix') == '/usr' ? '' : '$ORIGIN/..' / get_option('libdir'),
)

install_man('mediator-policy.1')

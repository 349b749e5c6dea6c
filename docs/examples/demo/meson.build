demo_soup_dep = dependency('libsoup-3.0', version: '>= 3.2', required: get_option('soup'))
if not demo_soup_dep.found() or not mediator_peas_dep.found()
  subdir_done()
endif

demo = executable(
  'demo',
  'demo.c',
  'load.c',
  'scenes.c',
  'screen.c',
  'server.c',
  'shop.c',
  c_args: [
    '-DPLUGIN_FOLDER="@0@"'.format(resilient_plugin_dir),
    '-DPOLICY_PATH="@0@"'.format(meson.current_source_dir() / 'demo.policy'),
  ],
  dependencies: [mediator_peas_dep, demo_soup_dep],
)

if get_option('tests')
  test('demo', demo, depends: resilient_plugin, env: test_env, suite: 'examples', timeout: 120)
endif

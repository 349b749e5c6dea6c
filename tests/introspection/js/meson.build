if not is_variable('gjs') or not gjs.found()
  subdir_done()
endif

js_helper_gir = gnome.generate_gir(
  shared_library('js-helper', 'helper.c', dependencies: core_dep),
  sources: ['helper.c', 'helper.h'],
  namespace: 'Helper',
  nsversion: '0',
  includes: [mediator_gir[0]],
  dependencies: behaviors_dep,
  extra_args: gir_args,
  fatal_warnings: true,
)

js_suite_env = js_test_env
js_suite_env.set('G_SLICE', 'always-malloc')
js_suite_env.prepend('GI_TYPELIB_PATH', meson.current_build_dir())
js_suite_env.prepend('LD_LIBRARY_PATH', meson.current_build_dir())

# The JIT's caches keep a few objects alive at random, where these tests count them exactly.
js_counting_env = js_suite_env
js_counting_env.set('GJS_DISABLE_JIT', '1')

# For the tests that make GJS log a critical, or the library a warning.
js_lenient_env = js_suite_env
js_lenient_env.set('G_DEBUG', '')
js_lenient_counting_env = js_counting_env
js_lenient_counting_env.set('G_DEBUG', '')

js_envs = {
  'sharing': js_lenient_env,
  'burst': js_lenient_env,
  'collector': js_lenient_counting_env,
  'lifetime': js_counting_env,
  'memory': js_counting_env,
  'streams': js_counting_env,
  'threads': js_counting_env,
}

js_tests = [
  'behaviors/sharing',
  'behaviors/strategies',
  'behaviors/telemetry',
  'burst',
  'calls',
  'cancelling',
  'classes',
  'collector',
  'conformance',
  'errors',
  'failures',
  'hooks',
  'import',
  'lifetime',
  'memory',
  'notifications',
  'progress',
  'streams',
  'threads',
  'values',
]
if is_variable('mediator_soup_gir')
  js_tests += 'behaviors/http'
endif

foreach path : js_tests
  name = fs.name(path)
  test(
    name + '.js',
    gjs,
    args: ['-m', files(fs.parent(path) / 'test-@0@.js'.format(name))],
    env: js_envs.get(name, js_suite_env),
    depends: [js_test_depends, js_helper_gir[1]],
    protocol: 'tap',
    suite: name == 'conformance' ? ['js', 'conformance'] : 'js',
    timeout: 300,
  )
endforeach

dbus_run_session = find_program('dbus-run-session', required: false)
if dbus_run_session.found()
  test(
    'dbus.js',
    dbus_run_session,
    args: [gjs.full_path(), '-m', files('behaviors/test-dbus.js')],
    env: js_suite_env,
    depends: [js_test_depends, js_helper_gir[1]],
    protocol: 'tap',
    suite: ['js', 'dbus'],
  )
endif
if dbus_run_session.found() and is_variable('mediator_soup_gir')
  test(
    'burst-clients.js',
    dbus_run_session,
    args: [gjs.full_path(), '-m', files('behaviors/test-burst-clients.js')],
    env: js_lenient_env,
    depends: [js_test_depends, js_helper_gir[1]],
    protocol: 'tap',
    suite: ['js', 'dbus'],
    timeout: 300,
  )
endif

# "./run test" and "npm ci" install it.
tsc = find_program(meson.project_source_root() / 'node_modules/.bin/tsc', 'tsc', version: '>= 5.3', required: false)
if tsc.found()
  test(
    'types',
    find_program('python3'),
    args: files('types/test_types.py'),
    env: {'TSC': tsc.full_path(), 'MEDIATOR_JS_DECLARATIONS': js_declarations.full_path()},
    depends: js_declarations,
    suite: 'js',
    timeout: 300,
  )
endif

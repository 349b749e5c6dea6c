if not is_variable('python_test_env')
  subdir_done()
endif

python_tests = [
  'awaiting',
  'behaviors/attempts',
  'behaviors/decorators',
  'behaviors/pipeline',
  'behaviors/settings',
  'behaviors/sharing',
  'behaviors/validation',
  'conformance',
  'coroutines',
  'events',
  'exceptions',
  'failures',
  'interrupts',
  'memory',
  'mistakes',
  'ownership',
  'processes',
  'registry',
  'streams',
  'telemetry',
  'testing',
  'threads',
  'values',
]
if is_variable('mediator_soup_gir')
  python_tests += 'behaviors/soup'
endif

foreach path : python_tests
  name = fs.name(path)
  test(
    name + '.py',
    python,
    args: ['-m', 'unittest', '--verbose', fs.parent(path) / 'test_@0@.py'.format(name)],
    workdir: meson.current_source_dir(),
    env: python_test_env,
    depends: python_test_depends,
    suite: 'python',
    timeout: 300,
  )
endforeach

xvfb_run = find_program('xvfb-run', required: false)
has_gtk = run_command(python, '-c', 'import gi; gi.require_version("Gtk", "4.0")', check: false).returncode() == 0

if xvfb_run.found() and has_gtk
  # GTK warns about much that a bare display lacks.
  test(
    'gtk.py',
    xvfb_run,
    args: [
      ['--auto-servernum', 'env', 'G_DEBUG=fatal-criticals', 'GDK_BACKEND=x11', 'GSK_RENDERER=cairo', 'GTK_A11Y=none'],
      ['DBUS_SESSION_BUS_ADDRESS=disabled:', 'GSETTINGS_BACKEND=memory'],
      [python.full_path(), '-m', 'unittest', '--verbose', 'test_gtk'],
    ],
    workdir: meson.current_source_dir(),
    env: python_test_env,
    depends: python_test_depends,
    suite: 'python',
    timeout: 300,
  )
endif

test(
  'types.py',
  find_program('env'),
  args: ['MEDIATOR_STUBS=' + python_stubs.full_path(), python.full_path(), '-m', 'unittest', '--verbose', 'test_types'],
  workdir: meson.current_source_dir(),
  env: python_test_env,
  depends: python_test_depends + [python_stubs],
  suite: 'python',
  timeout: 300,
)

dbus_run_session = find_program('dbus-run-session', required: false)
if dbus_run_session.found()
  test(
    'dbus.py',
    dbus_run_session,
    args: [python.full_path(), '-m', 'unittest', '--verbose', 'behaviors/test_dbus.py'],
    workdir: meson.current_source_dir(),
    env: python_test_env,
    depends: python_test_depends,
    suite: ['python', 'dbus'],
  )
endif

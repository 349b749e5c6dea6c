if not is_variable('python_test_env')
  subdir_done()
endif

python_tests = [
  'awaiting',
  'conformance',
  'exceptions',
  'interrupts',
  'memory',
  'pipeline',
  'registry',
  'settings',
  'streams',
  'threads',
  'validation',
  'values',
]
if is_variable('mediator_soup_gir')
  python_tests += 'soup'
endif

foreach name : python_tests
  test(
    name + '.py',
    python,
    args: ['-m', 'unittest', '--verbose', 'test_' + name],
    workdir: meson.current_source_dir(),
    env: python_test_env,
    depends: python_test_depends,
    suite: 'python',
    timeout: 300,
  )
endforeach

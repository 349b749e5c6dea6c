if not mediator_soup_dep.found()
  subdir_done()
endif

test(
  'fetch',
  executable('fetch', 'fetch.c', dependencies: soup_server_dep),
  env: test_env,
  suite: ['examples', 'soup'],
)

if is_variable('python_test_env')
  test(
    'fetch.py',
    python,
    args: files('fetch.py'),
    env: python_test_env,
    depends: [python_test_depends, mediator_soup_gir[1]],
    suite: ['examples', 'soup'],
  )
endif

if is_variable('gjs') and gjs.found()
  test(
    'fetch.js',
    gjs,
    args: ['-m', files('fetch.js')],
    env: js_test_env,
    depends: [js_test_depends, mediator_soup_gir[1]],
    suite: ['examples', 'soup'],
  )
endif

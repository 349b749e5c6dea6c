if not mediator_soup_dep.found()
  subdir_done()
endif

foreach example : ['fetch', 'handler']
  test(
    example,
    executable(example, example + '.c', dependencies: soup_server_dep),
    env: test_env,
    suite: ['examples', 'soup'],
  )
endforeach

if is_variable('python_test_env')
  foreach example : ['download.py', 'fetch.py']
    test(
      example,
      python,
      args: files(example),
      env: python_test_env,
      depends: [python_test_depends, mediator_soup_gir[1]],
      suite: ['examples', 'soup'],
    )
  endforeach
endif

if is_variable('python_test_env') and is_variable('mediator_peas_gir')
  test(
    'policy.py',
    python,
    args: [files('policy.py'), resilient_plugin_dir, files('shop.policy')],
    env: python_test_env,
    depends: [python_test_depends, mediator_soup_gir[1], mediator_peas_gir[1], resilient_plugin],
    suite: ['examples', 'soup'],
  )
endif

if get_variable('have_vala', false) and is_variable('vala_soup_deps')
  test(
    'download.vala',
    executable('download', 'download.vala', dependencies: [vala_deps, vala_soup_deps], c_args: vala_c_args),
    env: test_env,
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

if not is_variable('python_test_env')
  subdir_done()
endif

foreach example : ['quickstart', 'guide']
  test(
    example + '.py',
    python,
    args: files(example + '.py'),
    env: python_test_env,
    depends: python_test_depends,
    suite: ['examples', 'python'],
  )
endforeach

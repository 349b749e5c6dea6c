if not get_variable('have_vala', false)
  subdir_done()
endif

foreach example : ['guide', 'quickstart']
  test(
    example + '.vala',
    executable(example, example + '.vala', dependencies: vala_deps, c_args: vala_c_args),
    env: test_env,
    suite: ['examples', 'vala'],
  )
endforeach

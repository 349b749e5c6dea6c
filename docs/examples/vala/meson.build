if not get_variable('have_vala', false)
  subdir_done()
endif

test(
  'quickstart.vala',
  executable('quickstart', 'quickstart.vala', dependencies: vala_deps, c_args: vala_c_args),
  env: test_env,
  suite: ['examples', 'vala'],
)

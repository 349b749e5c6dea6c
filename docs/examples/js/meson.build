if not is_variable('gjs') or not gjs.found()
  subdir_done()
endif

foreach example : ['guide', 'quickstart'] + (is_variable('mediator_soup_gir') ? ['http'] : [])
  test(
    example + '.js',
    gjs,
    args: ['-m', files(example + '.js')],
    env: js_test_env,
    depends: js_test_depends,
    suite: ['examples', 'js'],
  )
endforeach

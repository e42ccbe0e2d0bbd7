project(
  'w2vcli', 'c', 'cython',
  meson_version: '>=1.2',
  default_options: ['buildtype=release', 'c_std=gnu11'],
)

py = import('python').find_installation(pure: false)
install_subdir('src/w2vcli', install_dir: py.get_install_dir())
py.install_sources('src/_w2v_start.py')
subdir('cext')

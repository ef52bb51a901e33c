"""What `anydevice export` writes: a module's kernels, and the JavaScript in runtime/. See docs/web.md."""

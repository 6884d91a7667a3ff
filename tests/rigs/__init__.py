"""Private sound servers, screens and browsers. The benchmarks of calls borrow them."""

"""Small vulnerable pages with sound twins, and the benchmark that scans them."""

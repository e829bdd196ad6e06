"""What is computed from a table of statistics: metrics, averages, slices, subsets and resampling."""

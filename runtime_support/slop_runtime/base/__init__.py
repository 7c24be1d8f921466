"""What every other part shares: errors, limits, results, requests and positions."""

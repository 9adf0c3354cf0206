"""Quality and speed, beside baselines measured in the same run."""

"""CSV files as labs and spreadsheets write them: points, truth, and the arrival times of a raw recording."""

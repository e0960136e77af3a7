"""CSV files as labs and spreadsheets write them: points, and tables such as the arrival times of a raw recording."""

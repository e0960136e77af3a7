"""What ``ti_mmwave_rospkg`` publishes, as text, CSV and bags."""

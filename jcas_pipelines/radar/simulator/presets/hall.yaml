# A hall that grows with its radars; set hall.radars to anything from 1 to 64.
seconds: 15
hall: {radars: 6, neighbours: 2}
sensor: {max_range_m: 7}

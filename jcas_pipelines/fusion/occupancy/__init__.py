"""From positions to answers: head counts, visits to zones, crossings of lines, distances and a heat map.

``counting.Counter`` follows people as they move, for a live run and for a recording alike. ``coverage`` says where the
working radars can see, and ``tables`` makes a recording's tables from the two.
"""

"""The radars' sidelink carried over the learned JCAS link."""

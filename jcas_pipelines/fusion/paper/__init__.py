"""The method of Savazzi et al.: DBSCAN, EM, posteriors and the three modes. The paper leaves these choices open.

Cleaning. Points with y exactly 0 (placeholder rows and failed angle estimates), non-finite points and those outside the
room are dropped. The rest are kept, with cluster −1 for outliers. DBSCAN runs on the floor plane, because a person is a
tall thin column and some radars give no height. A cluster in which at most a fifth of the points have Doppler is
furniture, once the radar has reported any Doppler at all. ``tracked`` takes all the points that are kept, so in that
mode DBSCAN does not run.

DBSCAN's scale follows n, the most points within 0.3 m of one point, averaged over about the last 0.5 s. The radius is
0.45 m / ∛n, between 0.04 and 0.35 m, and the count is √n / 2, at least 3. A radar whose last 2 s look like scattered
noise reports no cluster, unless you set ``cleaning.min_samples``: a posterior scaled to a peak of 1 would make a person
of it.

Mixtures are 3-D with full covariances. M_k is the number of clusters, and they start EM. Cooperation has a component
for each cluster of each radar, so N = Σ M_k. Each variance has (0.07 m)² added, so that a few close points cannot make
the highest peak.

The prior has one Gaussian of height 1 for each peak of the last scene, with that peak's covariance on the floor plus (v
Δt)² I. It stands for equation 10's sum over the points of that patch. The flat level ``birth`` is added, or nobody
could enter. A component's closed-form products with these terms are merged into one Gaussian, so a posterior has as
many components as its fit.

Positions are the local maxima of the posterior's floor marginal that exceed τ times the highest, found by climbing from
each component's mean. Maxima within 0.35 m are one person.

Time. A radar counts once in an update, with its newest frame, until that is older than ``max_age_s``. So radars may
have different periods, and repeated, reordered and late messages do no harm. When no radar has had a frame for 2 s and
nobody is reported, updates resume at the next frame.
"""

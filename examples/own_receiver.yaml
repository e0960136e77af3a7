base: quick
receiver: examples.own_receiver:CovarianceReceiver
receiver_options: {width: 64}
training: {snapshots: [1, 4]}

package main

func Example() {
	main()
	// Output:
	// The first DNS pod answers
	//   Available=True Progressing=True Degraded=False version=""
	//   dns/default: Available=True Progressing=True Degraded=False
	// The install is over
	//   Available=True Progressing=False Degraded=False version="4.20.0"
	//   dns/default: Available=True Progressing=False Degraded=False
	// An upgrade has 60 pods to go
	//   Available=True Progressing=True Degraded=False version="4.20.0"
	//   dns/default: Available=True Progressing=True Degraded=False
	// It is over, though five pods are missing
	//   Available=True Progressing=False Degraded=False version="4.21.0"
	//   dns/default: Available=True Progressing=False Degraded=False
	// node-resolver loses every pod
	//   Available=True Progressing=False Degraded=True version="4.21.0"
	//   daemonset/node-resolver: no pod is available
	//   dns/default: Available=True Progressing=False Degraded=True
	// The node selector matches nothing
	//   Available=False Progressing=False Degraded=True version="4.21.0"
	//   daemonset/dns-default: it has no node to run on; check its node selector and tolerations
	//   dns/default: Available=False Progressing=False Degraded=True
}

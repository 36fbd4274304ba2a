package main

func Example() {
	main()
	// Output:
	// The first DNS pod answers
	//   {Available:true Progressing:true Degraded:false NotUpgradeable:false Version:}
	//   Progressing: Installing 4.20.0: daemonset/dns-default, daemonset/node-resolver: 100 of 100 pods updated, 1 available
	//   dns/default: Available=True Progressing=True Degraded=False
	// The install is over
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.20.0}
	//   dns/default: Available=True Progressing=False Degraded=False
	// An upgrade has 60 pods to go
	//   {Available:true Progressing:true Degraded:false NotUpgradeable:false Version:4.20.0}
	//   Progressing: Updating to 4.21.0: daemonset/dns-default: 40 of 100 pods updated, 100 available
	//   dns/default: Available=True Progressing=True Degraded=False
	// It is over, though five pods are missing
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.21.0}
	//   dns/default: Available=True Progressing=False Degraded=False
	// node-resolver loses every pod
	//   {Available:true Progressing:false Degraded:true NotUpgradeable:false Version:4.21.0}
	//   Degraded: daemonset/node-resolver: no pod is available
	//   dns/default: Available=True Progressing=False Degraded=True
	// The node selector matches nothing
	//   {Available:false Progressing:false Degraded:true NotUpgradeable:false Version:4.21.0}
	//   Degraded: daemonset/dns-default: it has no node to run on; check its node selector and tolerations
	//   dns/default: Available=False Progressing=False Degraded=True
}

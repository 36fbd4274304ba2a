package main

func Example() {
	main()
	// Output:
	// The default router has its first pod
	//   {Available:true Progressing:true Degraded:false NotUpgradeable:false Version:}
	//   Progressing: Installing 4.20.0: deployment/router-default: 2 of 2 pods updated, 1 available
	//   3 related objects
	// It has both
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.20.0}
	//   3 related objects
	// A customer adds a router, which does not start
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.20.0}
	//   5 related objects
	// An upgrade does not wait for that one
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.21.0}
	//   5 related objects
	// The customer deletes it
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.21.0}
	//   3 related objects
	// The admin makes the default router internal
	//   {Available:true Progressing:true Degraded:false NotUpgradeable:false Version:4.21.0}
	//   Progressing: Applying a change at 4.21.0: service/router-default: the load balancer is External and should be Internal, which needs a new one. That interrupts traffic, and its address will probably change. When you are ready, run: oc -n openshift-ingress delete service/router-default
	//   3 related objects
	// The default router loses its pods
	//   {Available:false Progressing:false Degraded:true NotUpgradeable:false Version:4.21.0}
	//   Degraded: deployment/router-default: no pod is available
	//   3 related objects
}

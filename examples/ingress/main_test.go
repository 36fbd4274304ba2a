package main

func Example() {
	main()
	// Output:
	// The default router has its first pod
	//   Available=True Progressing=True Degraded=False version=""
	//   Installing 4.20.0: deployment/router-default: 2 of 2 pods updated, 1 available
	//   3 related objects
	// It has both
	//   Available=True Progressing=False Degraded=False version="4.20.0"
	//   3 related objects
	// A customer adds a router, which does not start
	//   Available=True Progressing=False Degraded=False version="4.20.0"
	//   5 related objects
	// An upgrade does not wait for that one
	//   Available=True Progressing=False Degraded=False version="4.21.0"
	//   5 related objects
	// The customer deletes it
	//   Available=True Progressing=False Degraded=False version="4.21.0"
	//   3 related objects
	// The admin makes the default router internal
	//   Available=True Progressing=True Degraded=False version="4.21.0"
	//   Applying a change at 4.21.0: service/router-default: the load balancer is External and should be Internal, which needs a new one. That interrupts traffic, and its address will probably change. When you are ready, run: oc -n openshift-ingress delete service/router-default
	//   3 related objects
	// The default router loses its pods
	//   Available=False Progressing=False Degraded=True version="4.21.0"
	//   deployment/router-default: no pod is available
	//   3 related objects
}

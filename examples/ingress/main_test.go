package main

func Example() {
	main()
	// Output:
	// The default router has its first pod
	//   Available=True Progressing=True Degraded=False version=""
	//   3 related objects
	// It has both
	//   Available=True Progressing=False Degraded=False version="4.20.0"
	//   3 related objects
	// A customer adds a router, which does not start
	//   Available=True Progressing=False Degraded=True version="4.20.0"
	//   deployment/router-shop: no pod is available
	//   5 related objects
	// An upgrade does not wait for that one
	//   Available=True Progressing=False Degraded=True version="4.21.0"
	//   deployment/router-shop: no pod is available
	//   5 related objects
	// The customer deletes it
	//   Available=True Progressing=False Degraded=False version="4.21.0"
	//   3 related objects
	// The default router loses its pods
	//   Available=False Progressing=False Degraded=True version="4.21.0"
	//   deployment/router-default: no pod is available
	//   3 related objects
}

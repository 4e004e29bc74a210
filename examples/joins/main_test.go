package main

func Example() {
	main()
	// Output:
	// join: stages 3, skipped 0
	//   partition 0: [(d,(1,2))]
	//   partition 1: [(a,(1,2))]
	// map: stages 1, skipped 0
	//   partition 0: [(a,4) (b,4)]
	//   partition 1: [(c,4) (d,4)]
	// union: stages 1, skipped 0
	//   partition 0: [(a,4) (b,4)]
	//   partition 1: [(c,4) (d,4)]
	//   partition 2: [(a,6) (d,6)]
	//   partition 3: [(e,6) (f,6)]
	// full outer join: stages 5, skipped 2
	//   partition 0: [(d,(4,(1,2))) (d,(6,(1,2)))]
	//   partition 1: [(a,(4,(1,2))) (a,(6,(1,2))) (e,(6,-))]
	//   partition 2: [(b,(4,-)) (f,(6,-))]
	//   partition 3: [(c,(4,-))]
}

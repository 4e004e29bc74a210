package main

func Example() {
	main()
	// Output:
	// cellar 1 11.5
	// roof 2 21.5
	// warmest 24
}

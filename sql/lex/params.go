package lex

import "strconv"

// ParamNumbers returns the n of each $n in some SQL, in order. It goes on past a token that is not valid.
func ParamNumbers(source string) (numbers []int) {
	for lexer := (Lexer{Source: source}); ; {
		switch token := lexer.Next(); token.Kind {
		case Param:
			number, _ := strconv.Atoi(token.Text)
			numbers = append(numbers, number)
		case End:
			return numbers
		}
	}
}

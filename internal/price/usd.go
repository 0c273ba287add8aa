// Package price estimates what a call costs, in exact integer arithmetic.
package price

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/shopspring/decimal"
)

// USD is an amount of money in billionths of a dollar.
type USD int64

const (
	// Dollar is one US dollar.
	Dollar USD = 1e9
	// MaxUSD is the largest amount, about nine billion dollars. Sums stop there.
	MaxUSD USD = math.MaxInt64

	usdDigits = 9

	// Scaling a decimal takes time in proportion to its exponent, and amounts come from request headers.
	maxAmountLength   = 64
	maxAmountExponent = 100
)

var (
	errNotAmount = errors.New("not an amount of dollars, such as 0.25")
	errNegative  = errors.New("an amount cannot be negative")
	errTooLarge  = errors.New("the amount is too large")
)

// ParseUSD reads a non-negative decimal number of dollars, such as "0.25" or "1e-3".
// Digits past the ninth decimal are rounded, but never so that a positive amount becomes zero.
// The error does not repeat s.
func ParseUSD(s string) (USD, error) {
	if len(s) > maxAmountLength {
		return 0, errNotAmount
	}
	d, err := decimal.NewFromString(s)
	switch {
	case err != nil, strings.Contains(s, ".-"), strings.Contains(s, ".+"): // decimal reads ".+5" as 0.05
		return 0, errNotAmount
	case d.IsNegative():
		return 0, errNegative
	case d.IsZero():
		return 0, nil
	case d.Exponent() > maxAmountExponent:
		return 0, errTooLarge
	case d.Exponent() < -maxAmountExponent:
		return 1, nil
	}
	n := d.Shift(usdDigits).Round(0).BigInt()
	if !n.IsInt64() {
		return 0, errTooLarge
	}
	return max(USD(n.Int64()), 1), nil
}

// String returns the exact number of dollars, with no exponent and no trailing zeros.
func (u USD) String() string { return decimal.New(int64(u), -usdDigits).String() }

// Float returns the number of dollars, for display and metrics. Sum with Add instead.
func (u USD) Float() float64 {
	return float64(u) / float64(Dollar)
}

// Add returns u + v, held within the range of USD.
func (u USD) Add(v USD) USD {
	switch sum := u + v; {
	case v > 0 && sum < u:
		return MaxUSD
	case v < 0 && sum > u:
		return math.MinInt64
	default:
		return sum
	}
}

// MarshalJSON writes the exact number of dollars.
func (u USD) MarshalJSON() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalJSON reads a number as ParseUSD does. Null leaves u as it is.
func (u *USD) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	v, err := ParseUSD(string(data))
	if err != nil {
		return fmt.Errorf("%.32s: %w", data, err)
	}
	*u = v
	return nil
}

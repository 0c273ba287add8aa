package price

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// These types are the parts of pydantic's genai-prices format that bear on a
// price. Other fields are ignored, so a newer file still loads.
type (
	vendorJSON struct {
		ID            string      `json:"id"`
		APIPattern    string      `json:"api_pattern"`
		ProviderMatch *clause     `json:"provider_match"`
		ModelMatch    *clause     `json:"model_match"`
		Fallbacks     []string    `json:"fallback_model_providers"`
		Models        []modelJSON `json:"models"`
	}
	modelJSON struct {
		ID       string          `json:"id"`
		Match    *clause         `json:"match"`
		Prices   json.RawMessage `json:"prices"` // prices, or a list of tariffJSON
		Variants []variantJSON   `json:"price_variants"`
	}
	variantJSON struct {
		When map[string]any `json:"when"`
		tariffJSON
	}
	tariffJSON struct {
		Constraint *constraintJSON `json:"constraint"`
		Prices     json.RawMessage `json:"prices"`
	}
	constraintJSON struct {
		StartDate string `json:"start_date"`
		StartTime string `json:"start_time"`
		EndTime   string `json:"end_time"`
	}
)

var (
	errNotCatalog        = errors.New("not in the genai-prices format: a list of providers, each with an id and models")
	errUnknownConstraint = errors.New("a constraint is of no known kind")
)

// ParseCatalog reads a price list in the JSON format of pydantic's genai-prices.
// A rule or constraint that it cannot apply affects only the models concerned,
// and is listed in Warnings. A malformed price is an error.
func ParseCatalog(data []byte) (*Catalog, error) {
	var vendors []vendorJSON
	if err := json.Unmarshal(data, &vendors); err != nil {
		return nil, withLine(data, err)
	}
	if len(vendors) == 0 {
		return nil, errNotCatalog
	}
	c := new(Catalog)
	for i := range vendors {
		if err := c.addVendor(&vendors[i]); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// withLine gives a decoding error its line, and leaves out the names of Go types.
func withLine(data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: not JSON: %w", line(e.Offset), err)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("line %d: unexpected %s: %w", line(e.Offset), e.Value, errNotCatalog)
	}
	return err
}

func (c *Catalog) addVendor(in *vendorJSON) error {
	if in.ID == "" || in.Models == nil {
		return errNotCatalog
	}
	var url *clause
	if in.APIPattern != "" {
		url = &clause{Regex: new("^(?:" + in.APIPattern + ")")}
	}
	v := &vendor{
		id:        in.ID,
		hasURL:    c.compile(in.ID, url),
		hasName:   c.compile(in.ID, in.ProviderMatch),
		hasModel:  c.compile(in.ID, in.ModelMatch),
		fallbacks: in.Fallbacks,
	}
	for _, m := range in.Models {
		where := in.ID + "/" + m.ID
		if m.Match == nil {
			return fmt.Errorf("%s: has no match rule", where)
		}
		rate, err := parseRate(m.Prices)
		if err == nil {
			err = addVariants(rate, m.Variants)
		}
		if errors.Is(err, errUnknownConstraint) {
			c.warn(where, err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", where, err)
		}
		v.models = append(v.models, modelRate{c.compile(where, m.Match), rate})
	}
	c.vendors = append(c.vendors, v)
	return nil
}

func (c *Catalog) compile(where string, rule *clause) matcher {
	m, err := rule.compile()
	if err != nil {
		c.warn(where, err)
	}
	return m
}

func (c *Catalog) warn(where string, err error) {
	c.Warnings = append(c.Warnings, where+": "+err.Error())
}

func parseRate(data json.RawMessage) (*Rate, error) {
	var list []tariffJSON
	var err error
	switch {
	case bytes.HasPrefix(data, []byte("[")):
		err = json.Unmarshal(data, &list)
	case bytes.HasPrefix(data, []byte("{")):
		list = []tariffJSON{{Prices: data}}
	}
	if err != nil {
		return nil, fmt.Errorf("prices: %w", err)
	}
	if len(list) == 0 {
		return nil, errors.New("has no prices")
	}
	rate := new(Rate)
	for _, in := range list {
		t, err := in.tariff()
		if errors.Is(err, errUnknownConstraint) {
			return nil, fmt.Errorf("left unpriced: %w", err)
		}
		if err != nil {
			return nil, err
		}
		rate.tariffs = append(rate.tariffs, t)
	}
	return rate, nil
}

// addVariants gives a rate its service tiers. Variants for anything else, such as
// batches, are not for calls that pass through the proxy.
func addVariants(rate *Rate, variants []variantJSON) (unknown error) {
	for _, in := range variants {
		name, _ := in.When["service_tier"].(string)
		if name == "" || len(in.When) > 1 {
			continue
		}
		variant, err := in.tariff()
		if errors.Is(err, errUnknownConstraint) {
			unknown = fmt.Errorf("a price of the service tier %q is left out: %w", name, err)
			continue
		}
		if err != nil {
			return fmt.Errorf("price_variants: %w", err)
		}
		rate.addVariant(name, variant)
	}
	return unknown
}

func (in *tariffJSON) tariff() (t tariff, err error) {
	if err := json.Unmarshal(in.Prices, &t.prices); in.Prices != nil && err != nil {
		return t, fmt.Errorf("prices: %w", err)
	}
	t.when, err = in.Constraint.period()
	return t, err
}

func (c *constraintJSON) period() (p period, err error) {
	if c == nil {
		return p, nil
	}
	if *c == (constraintJSON{}) {
		return p, errUnknownConstraint
	}
	if c.StartDate != "" {
		p.since, err = time.Parse(time.DateOnly, c.StartDate)
		if err != nil {
			return p, fmt.Errorf("start_date %q is not a date, such as 2026-03-13", c.StartDate)
		}
	}
	if c.StartTime == "" && c.EndTime == "" {
		return p, nil
	}
	const layout = "15:04:05Z07:00"
	from, fromErr := time.Parse(layout, c.StartTime)
	to, toErr := time.Parse(layout, c.EndTime)
	if fromErr != nil || toErr != nil {
		return p, fmt.Errorf("start_time %q and end_time %q must be times with a zone, such as 16:30:00Z", c.StartTime, c.EndTime)
	}
	p.daily, p.from, p.to = true, timeOfDay(from), timeOfDay(to)
	return p, nil
}

// UnmarshalJSON reads a number, or an object with a base and tiers.
func (p *tiered) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return p.base.UnmarshalJSON(data)
	}
	var in struct {
		Base  *USD   `json:"base"`
		Tiers []tier `json:"tiers"`
	}
	if err := json.Unmarshal(data, &in); err != nil {
		return fmt.Errorf("tiers: %w", err)
	}
	if in.Base == nil {
		return errors.New("a tiered price has no base")
	}
	slices.SortStableFunc(in.Tiers, func(a, b tier) int { return cmp.Compare(a.Start, b.Start) })
	*p = tiered{*in.Base, in.Tiers}
	return nil
}

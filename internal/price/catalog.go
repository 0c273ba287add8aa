package price

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Catalog is a price list by vendor and model. ParseCatalog makes one.
type Catalog struct {
	// Warnings name the parts of the file that could not be used.
	Warnings []string

	vendors []*vendor
}

// A vendor is what the file calls a provider: someone who sells models.
type vendor struct {
	id                        string
	hasURL, hasName, hasModel matcher
	fallbacks                 []string // ids of the vendors whose models it resells
	models                    []modelRate
}

type modelRate struct {
	matches matcher
	rate    *Rate
}

func (c *Catalog) find(p Provider, model string) *Rate {
	// Gemini takes a model's name with this prefix or without.
	model = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(model)), "models/")

	if v := c.first(func(v *vendor) bool { return v.hasURL(p.BaseURL) }); v != nil {
		return c.rateAt(v, model)
	}
	for _, name := range [...]string{p.Preset, p.Name} {
		if rate := c.rateAt(c.named(name), model); rate != nil {
			return rate
		}
	}
	if p.Preset != "" {
		// A known host, such as Ollama, does not charge what the model's maker does.
		return nil
	}
	return c.rateAt(c.first(func(v *vendor) bool { return v.hasModel(model) }), model)
}

func (c *Catalog) named(name string) *vendor {
	if name == "" {
		return nil
	}
	name = strings.ToLower(name)
	if v := c.withID(name); v != nil {
		return v
	}
	return c.first(func(v *vendor) bool { return v.hasName(name) })
}

func (c *Catalog) withID(id string) *vendor {
	return c.first(func(v *vendor) bool { return strings.EqualFold(v.id, id) })
}

func (c *Catalog) first(is func(*vendor) bool) *vendor {
	if i := slices.IndexFunc(c.vendors, is); i >= 0 {
		return c.vendors[i]
	}
	return nil
}

// rateAt looks at v, which may be nil, for the name as it is, and then with its
// dates written as the file has them.
func (c *Catalog) rateAt(v *vendor, model string) *Rate {
	if v == nil {
		return nil
	}
	if rate := c.ownOrResold(v, model); rate != nil {
		return rate
	}
	return c.ownOrResold(v, withDashedDates(model))
}

// ownOrResold looks in v, and then in its fallbacks, but not in theirs. A
// vendor's service tiers do not apply where another resells its model.
func (c *Catalog) ownOrResold(v *vendor, model string) *Rate {
	rate := v.rate(model)
	for _, id := range v.fallbacks {
		if other := c.withID(id); rate == nil && other != nil {
			rate = other.rate(model).withoutTiers()
		}
	}
	return rate
}

func (v *vendor) rate(model string) *Rate {
	for _, m := range v.models {
		if m.matches(model) {
			return m.rate
		}
	}
	return nil
}

var compactDate = regexp.MustCompile(`^20\d{6}(:|$)`)

// withDashedDates turns gpt-4o-20240806 into gpt-4o-2024-08-06.
func withDashedDates(model string) string {
	const compact = "20060102"
	parts := strings.Split(model, "-")
	for i, part := range parts {
		if i == 0 || !compactDate.MatchString(part) {
			continue
		}
		if date, err := time.Parse(compact, part[:len(compact)]); err == nil {
			parts[i] = date.Format(time.DateOnly) + part[len(compact):]
		}
	}
	return strings.Join(parts, "-")
}

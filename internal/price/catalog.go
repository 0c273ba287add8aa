package price

import (
	"slices"
	"strings"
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
	model = strings.TrimPrefix(strings.ToLower(model), "models/")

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

// rateAt looks in v, which may be nil, and then in its fallbacks, but not in theirs.
func (c *Catalog) rateAt(v *vendor, model string) *Rate {
	if v == nil {
		return nil
	}
	rate := v.rate(model)
	for _, id := range v.fallbacks {
		if other := c.withID(id); rate == nil && other != nil {
			rate = other.rate(model)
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

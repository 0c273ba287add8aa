package config

import (
	"cmp"

	"github.com/finishline/finishline/internal/price"
)

// A priceReader reads the prices that the config file lists or points to.
type priceReader struct{ fieldReader }

// readPrices returns nil if there are none.
func (r priceReader) readPrices(section, file field) *price.Table {
	var entries []price.Entry
	for _, f := range r.pairs(section) {
		entries = append(entries, r.readPrice(f))
	}
	var catalog *price.Catalog
	if file.text != "" {
		catalog = r.readCatalog(file)
	}
	if len(entries) == 0 && catalog == nil {
		return nil
	}
	return price.NewTable(entries, catalog)
}

// priceSpec is what the file says about one model; a price left out is nil.
type priceSpec struct {
	input, cachedInput, cacheWrite, output *price.USD
}

func (r priceReader) priceKeys(s *priceSpec) keys {
	amount := func(to **price.USD) func(field) {
		return r.single(func(f field) {
			value, err := price.ParseUSD(f.text)
			if err != nil {
				r.reject(f, "%v", err)
			}
			*to = &value
		})
	}
	return keys{
		"input":        amount(&s.input),
		"cached_input": amount(&s.cachedInput),
		"cache_write":  amount(&s.cacheWrite),
		"output":       amount(&s.output),
	}
}

func (r priceReader) readPrice(f field) price.Entry {
	before := len(r.problems)
	var s priceSpec
	r.section(f, r.priceKeys(&s))
	if s.input == nil || s.output == nil {
		if len(r.problems) == before {
			r.fail(f, "needs both input and output, in dollars per million tokens")
		}
		return price.Entry{}
	}
	return price.Entry{
		Pattern:     f.key,
		Input:       *s.input,
		CachedInput: *cmp.Or(s.cachedInput, s.input),
		CacheWrite:  *cmp.Or(s.cacheWrite, s.input),
		Output:      *s.output,
	}
}

func (r priceReader) readCatalog(f field) *price.Catalog {
	path := r.resolve(f.text)
	catalog, err := loadCatalog(path)
	if err != nil {
		r.fail(f, "%s: %v", quote(path), err)
		return nil
	}
	for _, warning := range catalog.Warnings {
		r.warn(f, "%s", warning)
	}
	return catalog
}

func loadCatalog(path string) (*price.Catalog, error) {
	data, err := readFile(path, maxPricesBytes)
	if err != nil {
		return nil, err
	}
	data, err = toUTF8(data)
	if err != nil {
		return nil, err
	}
	return price.ParseCatalog(data)
}

#include "cpu/partition.h"

#include <cmath>
#include <utility>

namespace gpublas::cpu {
namespace {

// How many of the region's elements have i - j >= diagonal.
double count_from(const Region& region, Index diagonal) {
  if (region.rows.begin - region.cols.end >= diagonal) return static_cast<double>(region.area());
  const auto corner = [diagonal](Index row, Index col) {
    const auto side = static_cast<double>(std::max<Index>(0, row - col - diagonal));
    return side * (side + 1) / 2;
  };
  const auto [rows, cols] = region;
  return corner(rows.end, cols.begin) - corner(rows.begin, cols.begin) - corner(rows.end, cols.end) +
         corner(rows.begin, cols.end);
}

double count(const Region& region, Band band) {
  return count_from(region, band.lowest) - count_from(region, band.highest + 1);
}

// Cuts the longer side where `fraction` of the band lies before the cut.
std::pair<Region, Region> bisect(const Region& region, Band band, double fraction, Index row_unit, Index col_unit) {
  const bool cut_rows = region.rows.size() > std::max(region.cols.size(), row_unit);
  const Range side = cut_rows ? region.rows : region.cols;
  const Index unit = cut_rows ? row_unit : col_unit;
  const auto with_side = [&](Range range) {
    return cut_rows ? Region{range, region.cols} : Region{region.rows, range};
  };
  const double wanted = fraction * count(region, band);
  // The first multiple of the unit that is no more than half a unit short.
  Index low = side.begin / unit;
  for (Index high = ceil_div(side.end, unit); low < high;) {
    const Index middle = (low + high) / 2;
    if (count(with_side(Range{side.begin, middle * unit + unit / 2}.within(side)), band) < wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  const Index cut = std::clamp(low * unit, side.begin, side.end);
  return {with_side({side.begin, cut}), with_side({cut, side.end})};
}

}  // namespace

Region share(Region region, Band band, Index part, Index parts, Index row_unit, Index col_unit) {
  while (parts > 1 && region.area() > 0) {
    const Index before = parts / 2;
    const auto [first, second] =
        bisect(region, band, static_cast<double>(before) / static_cast<double>(parts), row_unit, col_unit);
    region = trim(part < before ? first : second, band);
    parts = part < before ? before : parts - before;
    if (part >= before) part -= before;
  }
  return region;
}

}  // namespace gpublas::cpu

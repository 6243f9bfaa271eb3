//===- TileSearch.h - Finds the best tile of a contraction ------*- C++ -*-===//

#ifndef RVP_CODEGEN_CONTRACTION_TILESEARCH_H
#define RVP_CODEGEN_CONTRACTION_TILESEARCH_H

#include "rvp/Codegen/Contraction/TileProgram.h"

#include <map>

namespace rvp {

/// The instructions that one byte is worth.
struct Prices {
  double code = 0;
  double constants = 0;
  double scratch = 0;

  double getTotal(const TileCost &cost) const {
    return cost.instructions + code * double(cost.codeBytes) +
           constants * double(cost.constantBytes) +
           scratch * double(cost.scratchBytes);
  }
};

struct TileChoice {
  TilePlan plan;
  TileCost cost;
};

/// Returns the blocks that a formula ranks best, with loops and unrolling to
/// start a search from. Some may not fit.
std::vector<TilePlan> proposeTiles(const ConvProblem &problem, bool packed,
                                   const Prices &prices, size_t count);

/// Searches by building programs, and remembers each: asking again at other
/// prices costs little.
class TileSearch {
public:
  explicit TileSearch(ConvProblem problem) : problem(std::move(problem)) {}

  /// The best of a few proposals: enough to compare layouts by.
  TileChoice estimate(const Prices &prices);
  /// Improves on the best proposals one choice at a time.
  TileChoice optimize(const Prices &prices);
  /// Tells the best plans apart by their cycles in the scheduler's order.
  TileChoice refine(const Prices &prices);
  /// Returns the cost of `plan`, if it fits.
  std::optional<TileChoice> lookUp(const TilePlan &plan);

private:
  /// Returns the total price of `plan`, or infinity if it does not fit.
  double evaluate(const TilePlan &plan, const Prices &prices);
  void climb(TilePlan plan, const Prices &prices);
  /// Returns the proposals that fit, best first.
  std::vector<TilePlan> rank(const Prices &prices, size_t count);
  TileChoice getBest(const Prices &prices) const;

  ConvProblem problem;
  std::map<TilePlan::Key, std::optional<TileChoice>> tried;
  std::map<TilePlan::Key, std::optional<TileChoice>> scheduled;
};

} // namespace rvp

#endif // RVP_CODEGEN_CONTRACTION_TILESEARCH_H

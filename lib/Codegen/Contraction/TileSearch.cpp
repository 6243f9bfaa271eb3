//===- TileSearch.cpp - Finds the best tile of a contraction --------------===//

#include "rvp/Codegen/Contraction/TileSearch.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <set>

using namespace rvp;
using llvm::SmallVector;

/// How many proposals to build for an estimate and for a search, and how many
/// of those to improve on.
constexpr size_t kEstimateProposals = 3;
constexpr size_t kSearchProposals = 10;
constexpr size_t kClimbs = 2;
/// Dots must win by more than the error of a count, which misses LLVM's spills.
constexpr double kLeastGain = 1.05;

std::optional<TileChoice> TileSearch::lookUp(const TilePlan &plan) {
  auto [entry, isNew] = tried.try_emplace(plan.getKey());
  if (isNew)
    if (std::optional<TileProgram> program = buildTileProgram(problem, plan))
      entry->second = {plan, getCost(problem, *program)};
  return entry->second;
}

double TileSearch::evaluate(const TilePlan &plan, const Prices &prices) {
  std::optional<TileChoice> choice = lookUp(plan);
  return choice ? prices.getTotal(choice->cost) : INFINITY;
}

TileChoice TileSearch::getBest(const Prices &prices) const {
  const TileChoice *scalar = nullptr, *packed = nullptr;
  for (const std::optional<TileChoice> &choice :
       llvm::make_second_range(tried)) {
    if (!choice)
      continue;
    const TileChoice *&best = choice->plan.packed ? packed : scalar;
    if (!best || prices.getTotal(choice->cost) < prices.getTotal(best->cost))
      best = &*choice;
  }
  // Less code is no excuse for dots that are slower than multiplies.
  if (packed &&
      (!scalar ||
       (kLeastGain * packed->cost.instructions < scalar->cost.instructions &&
        prices.getTotal(packed->cost) < prices.getTotal(scalar->cost))))
    return *packed;
  assert(scalar && "the least plan always fits");
  return *scalar;
}

std::vector<TilePlan> TileSearch::rank(const Prices &prices, size_t count) {
  // One multiply at a time always fits.
  TilePlan least;
  least.depthChunk = problem.depth > 1;
  least.rollRows = problem.rows.taps > 1;
  std::vector<std::pair<double, TilePlan>> ranked{
      {evaluate(least, prices), least}};

  for (bool packed : {true, false}) {
    if (packed && !problem.packed)
      continue;
    // Scalar code is worth a look only if dots did not beat its multiplies.
    if (!packed && problem.packed &&
        getBest(prices).cost.instructions <
            double(problem.getMacs() * (problem.scalar.storesWeights
                                            ? problem.scalar.cost
                                            : 1) +
                   problem.getOutputs() * (problem.registerStage.cost + 1)))
      continue;
    for (TilePlan plan : proposeTiles(problem, packed, prices, count)) {
      if (plan.hoist && std::isinf(evaluate(plan, prices)))
        plan.hoist = false;
      for (bool narrow : {false, true}) {
        if (narrow && problem.storage == Storage::Whole)
          continue;
        plan.narrow = narrow;
        plan.split = narrow || problem.weightUsers > 1;
        double total = evaluate(plan, prices);
        if (std::isinf(total))
          continue;
        ranked.emplace_back(total, plan);
        for (auto [field, applies] :
             {std::pair(&TilePlan::pairBiases, problem.copiesPairs),
              {&TilePlan::joinResults, problem.mayJoinResults}}) {
          TilePlan other = ranked.back().second;
          other.*field = true;
          if (applies && packed &&
              evaluate(other, prices) < ranked.back().first)
            ranked.back() = {evaluate(other, prices), other};
        }
      }
    }
  }
  llvm::sort(ranked, llvm::less_first());
  auto plans = llvm::make_second_range(ranked);
  return {plans.begin(), plans.end()};
}

/// Returns the nearest sizes below and above `size` that are multiples of
/// `unit`, or the whole `extent`: any, and those that leave no remainder.
static SmallVector<int64_t> getNearbySizes(int64_t size, int64_t unit,
                                           int64_t extent) {
  SmallVector<int64_t> sizes;
  auto add = [&](int64_t other) {
    other = std::min(other, extent);
    if (other >= unit && other != size && !llvm::is_contained(sizes, other))
      sizes.push_back(other);
  };
  int64_t rounded = size / unit * unit;
  for (int64_t direction : {-unit, unit}) {
    for (int64_t other = rounded + direction;
         other >= unit && other <= std::min(extent, 3 * size);
         other += direction) {
      if (extent % other == 0) {
        add(other);
        break;
      }
    }
  }
  add(size / (2 * unit) * unit);
  add(2 * rounded);
  if (extent <= 4 * size)
    add(extent);
  return sizes;
}

/// Adds plans with a block of another shape. The formula that proposed this one
/// knows neither what moving pointers costs nor what stays in registers.
static void addOtherBlocks(const ConvProblem &problem, const TilePlan &plan,
                           std::vector<TilePlan> &neighbours) {
  int64_t rows = plan.blockRows, columns = plan.blockColumns;
  for (auto [y, x] : {std::pair{rows, 2 * columns},
                      {rows, columns / 2},
                      {rows + 1, columns},
                      {rows - 1, columns},
                      {rows / 2, 2 * columns},
                      {2 * rows, columns / 2}}) {
    if (y < 1 || x < 1 || y > problem.rows.outputs ||
        x > problem.columns.outputs || x * y >= kTileRegisters)
      continue;
    TilePlan &other = neighbours.emplace_back(plan);
    other.blockRows = y;
    other.blockColumns = x;
    other.tileRows = plan.hasReductionLoop() ? y : std::max(y, plan.tileRows);
    other.tileColumns =
        plan.hasReductionLoop() ? x : std::max(x, plan.tileColumns);
  }
}

static std::vector<TilePlan> getNeighbours(const ConvProblem &problem,
                                           const TilePlan &plan) {
  std::vector<TilePlan> neighbours;
  auto vary = [&](auto field, auto value) -> TilePlan & {
    TilePlan &other = neighbours.emplace_back(plan);
    other.*field = value;
    return other;
  };
  auto toggle = [&](bool TilePlan::*field, bool matters) {
    if (matters)
      vary(field, !(plan.*field));
  };
  bool isOneBlock =
      plan.tileRows == plan.blockRows && plan.tileColumns == plan.blockColumns;
  bool hasWindow = problem.rows.taps * problem.columns.taps > 1;

  if (!plan.hasReductionLoop()) {
    for (int64_t size :
         getNearbySizes(plan.tileRows, plan.blockRows, problem.rows.outputs))
      vary(&TilePlan::tileRows, size);
    for (int64_t size : getNearbySizes(plan.tileColumns, plan.blockColumns,
                                       problem.columns.outputs))
      vary(&TilePlan::tileColumns, size);
    toggle(&TilePlan::hoist, true);
    toggle(&TilePlan::walkDown, plan.tileRows > plan.blockRows &&
                                    plan.tileColumns > plan.blockColumns);
  }
  if (isOneBlock) {
    int64_t registerDepth =
        plan.packed ? problem.registerBytes / problem.inputBytes : 1;
    for (int64_t chunk :
         getNearbySizes(plan.depthChunk ? plan.depthChunk : problem.depth,
                        registerDepth, problem.depth))
      vary(&TilePlan::depthChunk, 2 * chunk > problem.depth ? 0 : chunk);
    toggle(&TilePlan::rollRows, problem.rows.taps > 1);
  }
  if (hasWindow && problem.depth * problem.inputBytes <= 4)
    addOtherBlocks(problem, plan, neighbours);
  toggle(&TilePlan::peelRows, problem.rows.getInterior().begin > 0 &&
                                  plan.tileRows < problem.rows.outputs);
  toggle(&TilePlan::peelColumns,
         problem.columns.getInterior().begin > 0 &&
             plan.tileColumns < problem.columns.outputs);
  toggle(&TilePlan::pairBiases, plan.packed && problem.copiesPairs);
  toggle(&TilePlan::joinResults, plan.packed && problem.mayJoinResults);
  toggle(&TilePlan::shareWeights, plan.packed && hasWindow);
  for (DotOrder order :
       {DotOrder::ByFilterRow, DotOrder::ByInput, DotOrder::ByWeight})
    if (hasWindow && order != plan.order)
      vary(&TilePlan::order, order);
  return neighbours;
}

void TileSearch::climb(TilePlan plan, const Prices &prices) {
  double best = evaluate(plan, prices);
  for (bool improved = true; improved;) {
    improved = false;
    for (const TilePlan &other : getNeighbours(problem, plan)) {
      double total = evaluate(other, prices);
      if (total >= best)
        continue;
      // Gains of a few instructions are not worth another round.
      improved |= total < 0.999 * best;
      best = total;
      plan = other;
    }
  }
}

TileChoice TileSearch::estimate(const Prices &prices) {
  rank(prices, kEstimateProposals);
  return getBest(prices);
}

TileChoice TileSearch::optimize(const Prices &prices) {
  std::vector<TilePlan> plans = rank(prices, kSearchProposals);
  double best = evaluate(plans.front(), prices);
  for (const TilePlan &plan : llvm::ArrayRef(plans).take_front(kClimbs))
    if (evaluate(plan, prices) < 1.1 * best)
      climb(plan, prices);
  return getBest(prices);
}

TileChoice TileSearch::refine(const Prices &prices) {
  constexpr size_t kFinalists = 10, kRounds = 3;
  TileChoice first = optimize(prices);
  if (!problem.machine.isNamed)
    return first;
  std::optional<TileChoice> best;
  auto consider = [&](const TilePlan &plan) {
    // Stalls only add to the bound.
    if (best && evaluate(plan, prices) >= 1.01 * prices.getTotal(best->cost))
      return;
    auto [entry, isNew] = scheduled.try_emplace(plan.getKey());
    if (isNew)
      if (std::optional<TileProgram> program = buildTileProgram(problem, plan))
        entry->second = {plan, getCost(problem, *program, /*schedules=*/true)};
    if (entry->second && (!best || prices.getTotal(entry->second->cost) <
                                       prices.getTotal(best->cost)))
      best = entry->second;
  };

  // The best plan of each block, since it is the block that decides the stalls.
  std::multimap<double, TilePlan> ranked;
  for (const std::optional<TileChoice> &choice : llvm::make_second_range(tried))
    if (choice && choice->plan.packed == first.plan.packed)
      ranked.emplace(prices.getTotal(choice->cost), choice->plan);
  std::set<std::array<int64_t, 4>> blocks;
  consider(first.plan);
  for (const TilePlan &plan : llvm::make_second_range(ranked))
    if (blocks.size() < kFinalists &&
        blocks
            .insert(
                {plan.blockRows, plan.blockColumns, plan.groups, plan.channels})
            .second)
      consider(plan);
  for (size_t round = 0; round < kRounds; ++round) {
    TilePlan plan = best->plan;
    if (prices.getTotal(best->cost) < 1.005 * prices.getTotal(first.cost))
      break;
    for (const TilePlan &other : getNeighbours(problem, plan))
      consider(other);
    for (int64_t more : {1, 3}) {
      TilePlan other = plan;
      other.spare += more;
      consider(other);
    }
    if (best->plan.getKey() == plan.getKey())
      break;
  }
  return *best;
}

//===- RegisterCache.cpp - Keeps loaded values in spare registers ---------===//

#include "RegisterCache.h"

#include "llvm/ADT/STLExtras.h"

using namespace rvp;

constexpr int32_t kNever = std::numeric_limits<int32_t>::max();

int32_t RegisterCache::addVariable() {
  variables.emplace_back();
  return getNumVariables() - 1;
}

int32_t RegisterCache::addValue(TileOp recipe) {
  recipe.result = addVariable();
  variables.back().recipe = int32_t(recipes.size());
  recipes.push_back(std::move(recipe));
  return recipes.back().result;
}

void RegisterCache::recordUse(int32_t id, int32_t position) {
  Variable &variable = variables[id];
  if (variable.recipe < 0)
    return;
  auto use = int32_t(uses.size());
  uses.push_back({position, -1});
  if (variable.lastUse >= 0) {
    uses[std::exchange(variable.lastUse, use)].next = use;
    return;
  }
  variable.nextUse = variable.lastUse = use;
  // What it is made from counts as needed once, when it is first made.
  for (int32_t operand : recipes[variable.recipe].operands)
    recordUse(operand, position);
}

void RegisterCache::append(TileOp step, int64_t held) {
  for (int32_t operand : step.operands)
    recordUse(operand, int32_t(pending.size()));
  pending.push_back({std::move(step), held});
}

int32_t RegisterCache::getNextUse(int32_t id, int32_t position) {
  int32_t &use = variables[id].nextUse;
  while (use >= 0 && uses[use].position < position)
    use = uses[use].next;
  return use < 0 ? kNever : uses[use].position;
}

bool RegisterCache::shrinkTo(int64_t capacity, int32_t position) {
  while (int64_t(resident.size()) > capacity) {
    int32_t *victim = nullptr;
    int32_t latest = -1;
    for (int32_t &id : resident) {
      if (variables[id].lockedFor == position)
        continue;
      int32_t use = getNextUse(id, position + 1);
      if (use > latest) {
        latest = use;
        victim = &id;
      }
    }
    if (!victim)
      return false;
    variables[*victim].isResident = false;
    *victim = resident.back();
    resident.pop_back();
  }
  return true;
}

bool RegisterCache::load(int32_t id, int32_t position, int64_t capacity,
                         std::vector<TileOp> &steps) {
  Variable &variable = variables[id];
  if (variable.recipe < 0 || variable.isHoisted)
    return true;
  variable.lockedFor = position;
  if (variable.isResident)
    return true;

  const TileOp &recipe = recipes[variable.recipe];
  llvm::SmallVector<int32_t, 2> locks;
  for (int32_t operand : recipe.operands)
    locks.push_back(variables[operand].lockedFor);
  for (int32_t operand : recipe.operands)
    if (!load(operand, position, capacity, steps))
      return false;
  // The result may take the register of what it is made from.
  for (auto [operand, lock] : llvm::zip_equal(recipe.operands, locks))
    variables[operand].lockedFor = lock;
  if (!shrinkTo(capacity - 1, position))
    return false;
  steps.push_back(recipe);
  variable.isResident = true;
  resident.push_back(id);
  return true;
}

bool RegisterCache::flush(int64_t registers, std::vector<TileOp> &steps,
                          std::vector<TileOp> *hoisted) {
  int64_t numHoisted = 0;
  for (const TileOp &recipe : recipes) {
    Variable &variable = variables[recipe.result];
    variable.isHoisted =
        hoisted && recipe.kind == TileOp::LoadSlot && variable.lastUse >= 0;
    if (variable.isHoisted) {
      hoisted->push_back(recipe);
      ++numHoisted;
    }
  }

  steps.reserve(steps.size() + pending.size() + recipes.size());
  for (auto [index, entry] : llvm::enumerate(pending)) {
    auto position = int32_t(index);
    int64_t capacity = registers - numHoisted - entry.held;
    for (int32_t operand : entry.step.operands)
      variables[operand].lockedFor = position;
    if (!shrinkTo(capacity, position))
      return false;
    for (int32_t operand : entry.step.operands)
      if (!load(operand, position, capacity, steps))
        return false;
    steps.push_back(std::move(entry.step));
  }

  for (const TileOp &recipe : recipes)
    variables[recipe.result] = {variables[recipe.result].recipe};
  resident.clear();
  uses.clear();
  pending.clear();
  return true;
}

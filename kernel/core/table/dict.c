// SPDX-License-Identifier: GPL-2.0
#include "core/table/dict.h"

#include "core/bounds.h"
#include "core/table/pairs.h"

#define SET_MIN_CAPACITY 256
#define BUCKETS_PER_KEY 4

#define SPECIAL_RULE(k)                                           \
	{                                                         \
		.kind = k, .ra_offset = -1, .fp_offset = (k) << 1 \
	}

const struct dwu_rule dwu_rule_outermost = SPECIAL_RULE(DWU_RULE_OUTERMOST);
const struct dwu_rule dwu_rule_no_cfi = SPECIAL_RULE(DWU_RULE_NO_CFI);
const struct dwu_rule dwu_rule_no_table = SPECIAL_RULE(DWU_RULE_NO_TABLE);

union save_key {
	struct dwu_save save;
	u64 key;
};

/* The fields of a &struct dwu_rule from which the others follow. */
union rule_key {
	struct {
		u64 cfa_offset : 32;
		u64 saves : 20;
		u64 cfa_reg : 6;
		u64 cfa_is_expr : 1;
		u64 signal : 1;
		u64 not_dwarf : 4;
	};
	u64 key;
};

/* The seed is secret, so that a file cannot be made to collide. */
static __always_inline u32 *find_bucket(const struct dwu_set *set, u64 key)
{
	u32 i = key * set->seed >> set->shift;

	while (set->buckets[i] && set->keys[set->buckets[i]] != key)
		i = (i + 1) & (set->capacity * BUCKETS_PER_KEY - 1);
	return &set->buckets[i];
}

static enum dwu_error grow_set(struct dwu_set *set)
{
	u32 capacity = set->capacity * 2 ?: SET_MIN_CAPACITY;
	size_t bucket_bytes = capacity * BUCKETS_PER_KEY * sizeof(u32);
	u32 *buckets;
	u64 *keys;

	if (capacity > DWU_MAX_RULES)
		return DWU_ERR_RULES;

	keys = dwu_grow(set->keys, set->capacity * sizeof(*keys),
			capacity * sizeof(*keys));
	if (!keys)
		return DWU_ERR_MEMORY;
	set->keys = keys;
	keys[0] = 0;

	buckets = dwu_alloc(bucket_bytes);
	if (!buckets)
		return DWU_ERR_MEMORY;
	dwu_free(set->buckets);
	set->buckets = memset(buckets, 0, bucket_bytes);
	set->capacity = capacity;
	set->shift = 64 - fls64(capacity * BUCKETS_PER_KEY - 1);
	for (u32 i = 1; i < set->count; i++)
		*find_bucket(set, keys[i]) = i;
	return DWU_OK;
}

static noinline u32 add_key(struct dwu_dict *dict, struct dwu_set *set, u64 key)
{
	if (set->count == set->capacity && !dict->error)
		dict->error = grow_set(set);
	if (dict->error)
		return 0;
	set->keys[set->count] = key;
	*find_bucket(set, key) = set->count;
	return set->count++;
}

static __always_inline u32 number_of(struct dwu_dict *dict, struct dwu_set *set,
				     u64 key)
{
	return *find_bucket(set, key) ?: add_key(dict, set, key);
}

static bool reserve_exprs(struct dwu_dict *dict, u32 size)
{
	u32 capacity = 2 * (dict->exprs_size + size);
	u8 *exprs;

	if (dict->exprs_size + size > DWU_MAX_TABLE_EXPR_BYTES) {
		dict->error = DWU_ERR_RULES;
		return false;
	}
	if (dict->exprs_size + size <= dict->exprs_capacity)
		return true;

	exprs = dwu_grow(dict->exprs, dict->exprs_size, capacity);
	if (!exprs) {
		dict->error = DWU_ERR_MEMORY;
		return false;
	}
	dict->exprs = exprs;
	dict->exprs_capacity = capacity;
	return true;
}

/* A hash collision costs no more than a second copy of the expression. */
static noinline u32 add_expr(struct dwu_dict *dict, u32 offset, u16 size)
{
	const u8 *code = dict->format.exprs + offset;
	u32 hash = size, *recent;
	u8 *copy;

	for (u32 i = 0; i < size; i++)
		hash = hash * 31 + code[i];
	dict->work += size;

	recent = &dict->recent_exprs[hash % ARRAY_SIZE(dict->recent_exprs)];
	if (dict->exprs_size) {
		copy = dict->exprs + *recent;
		if ((copy[0] | copy[1] << 8) == size &&
		    !memcmp(copy + 2, code, size))
			return *recent;
	}

	if (!reserve_exprs(dict, size + 2))
		return 0;
	copy = dict->exprs + dict->exprs_size;
	copy[0] = size;
	copy[1] = size >> 8;
	memcpy(copy + 2, code, size);
	*recent = dict->exprs_size;
	dict->exprs_size += size + 2;
	return *recent;
}

static __always_inline u32 add_save(struct dwu_dict *dict, unsigned int column,
				    struct dwu_column rule, u32 next)
{
	struct dwu_memo *memo = &dict->memos[column];
	union save_key new;

	if (memo->next == next && !memcmp(&memo->column, &rule, sizeof(rule)))
		return memo->save;

	new.save = (struct dwu_save){ rule.value, next, column, rule.how };
	if (unlikely(rule.how == DWU_AT_EXPR || rule.how == DWU_IS_EXPR))
		new.save.value = add_expr(dict, rule.value, rule.expr_size);
	dict->work++;

	memo->column = rule;
	memo->next = next;
	memo->save = number_of(dict, &dict->saves, new.key);
	return memo->save;
}

static bool is_popped(const struct dwu_dict *dict, const struct dwu_row *row,
		      struct dwu_column rule)
{
	return dict->format.no_red_zone && rule.how == DWU_AT_OFFSET &&
	       row->cfa.how == DWU_IN_REGISTER &&
	       row->cfa.reg == dict->format.abi->sp &&
	       (s64)row->cfa.offset + rule.value < 0;
}

/* High columns go in first: prologues save in that order, so tails repeat. */
static noinline u32 add_chain(struct dwu_dict *dict, const struct dwu_row *row)
{
	u64 left = row->specified & ~BIT_ULL(DWU_COLUMN_RA);
	u32 chain = add_save(dict, DWU_COLUMN_RA, dwu_row_return(row), 0);

	while (left) {
		unsigned int column = fls64(left) - 1;

		left ^= BIT_ULL(column);
		if (!is_popped(dict, row, row->columns[column]))
			chain = add_save(dict, column, row->columns[column],
					 chain);
	}
	return chain;
}

/*
 * Returns the number of @row's rule. Pass false for @columns_changed only if
 * @row differs from the last one in nothing but its CFA.
 */
u32 dwu_dict_add(struct dwu_dict *dict, const struct dwu_row *row,
		 bool columns_changed)
{
	const struct dwu_cfa *cfa = &row->cfa;
	bool is_expr = cfa->how == DWU_IS_EXPR;
	union rule_key new;

	if (columns_changed || dict->format.no_red_zone)
		dict->chain = add_chain(dict, row);

	new = (union rule_key){
		.cfa_offset = unlikely(is_expr) ? add_expr(dict, cfa->expr,
							   cfa->expr_size) :
						  (u32)cfa->offset,
		.saves = dict->chain,
		.cfa_reg = is_expr ? 0 : cfa->reg,
		.cfa_is_expr = is_expr,
		.signal = row->signal,
		.not_dwarf = row->not_dwarf,
	};
	return number_of(dict, &dict->rules, new.key);
}

/* Returns the number of a gap that carries @hint. A gap has no saves. */
u32 dwu_dict_add_gap(struct dwu_dict *dict, u16 hint)
{
	union rule_key new = { .cfa_offset = hint };

	return hint ? number_of(dict, &dict->rules, new.key) : DWU_GAP;
}

/* Is it a word within the frame, at an offset that a cache entry can hold? */
static bool is_plain_slot(const struct dwu_abi *abi,
			  const struct dwu_rule *rule, struct dwu_save save)
{
	return save.how == DWU_AT_OFFSET && save.value < 0 &&
	       save.value == (s16)save.value &&
	       !(save.value & (abi->word_size - 1)) &&
	       (rule->cfa_reg != abi->sp || rule->cfa_offset + save.value >= 0);
}

static enum dwu_kind classify(const struct dwu_dict *dict,
			      struct dwu_rule *rule)
{
	const struct dwu_abi *abi = dict->format.abi;
	bool plain = !rule->signal && !rule->cfa_is_expr &&
		     (rule->cfa_reg == abi->sp || rule->cfa_reg == abi->fp) &&
		     rule->cfa_offset >= 0 && rule->cfa_offset <= U16_MAX;
	union save_key at;

	rule->fp_offset = rule->cfa_reg == abi->fp ? DWU_FROM_FP : 0;
	if (rule->not_dwarf)
		rule->fp_offset |= DWU_NOT_DWARF;
	for (u32 i = rule->saves; i; i = at.save.next) {
		at.key = dict->saves.keys[i];
		if (at.save.column == DWU_COLUMN_RA) {
			if (at.save.how == DWU_UNDEFINED)
				return DWU_RULE_OUTERMOST;
			plain = plain && is_plain_slot(abi, rule, at.save);
			rule->ra_offset = at.save.value;
		} else if (at.save.column == abi->fp &&
			   at.save.how != DWU_SAME) {
			plain = plain && is_plain_slot(abi, rule, at.save);
			rule->fp_offset |= at.save.value;
		} else if (at.save.column == abi->sp) {
			plain = plain && at.save.how == DWU_IS_OFFSET &&
				!at.save.value;
		}
	}
	return plain ? DWU_RULE_PLAIN : DWU_RULE_GENERAL;
}

static bool expr_is(const struct dwu_dict *dict, u32 expr, const u8 *code,
		    u8 size)
{
	const u8 *stored = dict->exprs + expr;

	return stored[0] == size && !stored[1] &&
	       !memcmp(stored + 2, code, size);
}

/* Returns the slot of a rule as %DWU_REALIGNED describes, and 0 for others. */
static int realigned_slot(const struct dwu_dict *dict,
			  const struct dwu_rule *rule)
{
	const struct dwu_abi *abi = dict->format.abi;
	struct dwu_realigned_exprs want;
	bool saves_fp = false;
	union save_key at;
	int slot;

	if (!rule->cfa_is_expr || rule->signal)
		return 0;
	for (slot = DWU_LOWEST_SLOT; slot; slot += abi->word_size) {
		want = dwu_realigned_exprs(abi, slot);
		if (expr_is(dict, rule->cfa_offset, want.cfa, sizeof(want.cfa)))
			break;
	}
	for (u32 i = rule->saves;; i = at.save.next) {
		at.key = dict->saves.keys[i];
		if (at.save.column == DWU_COLUMN_RA)
			break;
		if (at.save.column == abi->sp)
			return 0;
		if (at.save.column == abi->fp && at.save.how == DWU_AT_EXPR)
			saves_fp = expr_is(dict, at.save.value, want.fp,
					   sizeof(want.fp));
	}
	if (at.save.how != DWU_AT_OFFSET || at.save.value != -abi->word_size)
		return 0;
	return saves_fp ? slot : 0;
}

/* Returns the finished rule with a number from dwu_dict_add(). */
struct dwu_rule dwu_dict_rule(const struct dwu_dict *dict, u32 number)
{
	union rule_key found = { .key = dict->rules.keys[number] };
	struct dwu_rule rule = {
		.cfa_offset = found.cfa_offset,
		.saves = found.saves,
		.cfa_reg = found.cfa_reg,
		.cfa_is_expr = found.cfa_is_expr,
		.signal = found.signal,
		.not_dwarf = found.not_dwarf,
	};
	int slot;

	rule.kind = rule.saves ? classify(dict, &rule) : DWU_RULE_NO_CFI;
	slot = realigned_slot(dict, &rule);
	if (slot) {
		rule.ra_offset = slot | DWU_REALIGNED;
		rule.fp_offset = rule.not_dwarf ? DWU_NOT_DWARF : 0;
	} else if (rule.kind != DWU_RULE_PLAIN) {
		rule.ra_offset = -1;
		rule.fp_offset = rule.kind << 1;
	}
	return rule;
}

static enum dwu_error init_set(struct dwu_set *set)
{
	set->seed = get_random_u64() | 1;
	set->count = 1;
	return grow_set(set);
}

/* Check @dict->error afterwards, and call dwu_dict_deinit() either way. */
void dwu_dict_init(struct dwu_dict *dict, const struct dwu_format *format)
{
	memset(dict, 0, sizeof(*dict));
	dict->format = *format;
	dict->error = init_set(&dict->rules) ?: init_set(&dict->saves);
}

void dwu_dict_deinit(struct dwu_dict *dict)
{
	dwu_free(dict->rules.keys);
	dwu_free(dict->rules.buckets);
	dwu_free(dict->saves.keys);
	dwu_free(dict->saves.buckets);
	dwu_free(dict->exprs);
}

/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Predicates in a policy file: `transient; G_IO_ERROR_BUSY; not timeout`. */

#include "policy-predicate.h"

#include "policy-text.h"
#include "policy-value.h"

#define NO_CANCELLATION "no strategy acts on a cancellation"
#define TWO_NAMES "is more than one name; separate the terms with ;"

/* The domains whose codes have names. */
static const struct
{
  const char *name;
  GQuark (*get_quark) (void);
  GType (*get_type) (void);
} domains[] = {
  { "G_IO_ERROR", g_io_error_quark, g_io_error_enum_get_type },
  { "G_RESOLVER_ERROR", g_resolver_error_quark, g_resolver_error_get_type },
  { "G_TLS_ERROR", g_tls_error_quark, g_tls_error_get_type },
  { "G_DBUS_ERROR", g_dbus_error_quark, g_dbus_error_get_type },
  { "MEDIATOR_ERROR", mediator_error_quark, mediator_error_get_type },
};

/* The term for an error whose domain has the quark string @domain, or %NULL if it has none. */
const char *
policy_name_error (const char *domain, int code)
{
  for (guint i = 0; i < G_N_ELEMENTS (domains); i++)
    {
      if (g_str_equal (g_quark_to_string (domains[i].get_quark ()), domain))
        {
          g_autoptr (GEnumClass) codes = g_type_class_ref (domains[i].get_type ());
          const GEnumValue *value = g_enum_get_value (codes, code);

          return value != NULL ? value->value_name : NULL;
        }
    }

  return NULL;
}

/* Compares @term with a name, which is kept for the complaint if nothing matches. */
static gboolean
offer (GPtrArray *names, const char *name, const char *term)
{
  g_ptr_array_add (names, (gpointer) name);

  return policy_text_equal (name, term);
}

static MediatorPredicate *
parse_name (const char *term, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (256, NULL, TRUE);
  g_autoptr (GEnumClass) rejections = g_type_class_ref (MEDIATOR_TYPE_REJECTION);
  g_autofree char *quoted = NULL;
  g_autofree char *suggestion = NULL;

  if (offer (names, "default", term))
    return mediator_predicate_new_for_default ();
  if (offer (names, "any-error", term))
    return mediator_predicate_new_for_any_error ();
  if (offer (names, "transient", term))
    return mediator_predicate_new_for_transient ();

  for (const GEnumValue *reason = rejections->values; reason->value_nick != NULL; reason++)
    {
      if (offer (names, reason->value_nick, term))
        return mediator_predicate_new_for_reason (reason->value_nick);
    }

  for (guint i = 0; i < G_N_ELEMENTS (domains); i++)
    {
      g_autoptr (GEnumClass) codes = g_type_class_ref (domains[i].get_type ());

      if (offer (names, domains[i].name, term))
        return mediator_predicate_new_for_error (domains[i].get_quark (), MEDIATOR_ANY_CODE);
      for (const GEnumValue *code = codes->values; code->value_name != NULL; code++)
        {
          if (offer (names, code->value_name, term))
            return mediator_predicate_new_for_error (domains[i].get_quark (), code->value);
        }
    }

  quoted = policy_text_quote (term, POLICY_MAX_QUOTED);
  suggestion = policy_text_suggest (term, (const char *const *) names->pdata);
  policy_fail (error, "unknown failure %s%s", quoted,
               *suggestion != '\0'
                   ? suggestion
                   : "; write default, transient, any-error, a reason such as timeout, a code such "
                     "as G_IO_ERROR_BUSY, “status 409”, “exception CLASS” or “error DOMAIN CODE”");

  return NULL;
}

/* Says so if @name is none of @known, but so near one that it must be a slip. */
static char *
find_slip (const char *what, const char *name, const char *const *known)
{
  g_autofree char *in_full = g_strconcat (name, "-quark", NULL);
  const char *meant = NULL;

  if (g_strv_contains (known, name))
    return NULL;

  for (; *known != NULL; known++)
    {
      if (policy_text_is_near (name, *known) || policy_text_is_near (in_full, *known))
        meant = *known;
    }

  return meant != NULL ? g_strdup_printf ("there is no such %s; did you mean “%s”?", what, meant)
                       : NULL;
}

static MediatorPredicate *
parse_reason (const char *reason, char **doubt)
{
  g_autoptr (GEnumClass) rejections = g_type_class_ref (MEDIATOR_TYPE_REJECTION);
  g_autofree const char **known = policy_list_nicks (rejections);

  if (*doubt == NULL)
    *doubt = find_slip ("reason", reason, known);

  return mediator_predicate_new_for_reason (reason);
}

/* `DOMAIN` or `DOMAIN CODE`, where the domain is the string of its quark. Any library may
 * define a domain, and only once it needs it, so an unknown one is no mistake by itself. */
static MediatorPredicate *
parse_error (const char *text, char **doubt, GError **error)
{
  gboolean is_spaced = strpbrk (text, " \t") != NULL;
  gsize length = is_spaced ? strcspn (text, " \t") : policy_text_measure_word (text);
  g_autofree char *name = policy_text_strip (g_strndup (text, length));
  const char *rest = policy_text_skip_spaces (text + length);
  const char *known[G_N_ELEMENTS (domains) + 3] = { NULL };
  const char *domain = name;
  int code = MEDIATOR_ANY_CODE;

  /* Written as its C macro, a domain would become a quark that no error has. */
  gboolean is_macro = g_ascii_isupper (*name) && strchr (name, '_') != NULL;

  if (*rest == '\0' && is_macro)
    return parse_name (name, error);
  if (*rest != '\0' && !policy_parse_count (rest, &code, is_spaced ? error : NULL))
    {
      if (is_spaced)
        return NULL;

      /* Format 1 allows a no-break space in a domain. */
      *doubt = g_strdup ("what follows the domain is no code");
      return mediator_predicate_new_for_error (g_quark_from_string (text), MEDIATOR_ANY_CODE);
    }

  known[G_N_ELEMENTS (domains)] = g_quark_to_string (MEDIATOR_REJECTION);
  known[G_N_ELEMENTS (domains) + 1] = g_quark_to_string (G_FILE_ERROR);
  for (guint i = 0; i < G_N_ELEMENTS (domains); i++)
    {
      known[i] = g_quark_to_string (domains[i].get_quark ());
      if (g_str_equal (domains[i].name, name))
        domain = known[i];
    }

  if (name[policy_text_measure_word (name)] != '\0')
    *doubt = g_strdup ("the domain has a space in it");
  else if (is_macro && domain == name)
    *doubt = g_strdup (
        "a domain goes by the string of its quark, such as g-file-error-quark, not by its C macro");
  else if (g_quark_from_string (domain) == G_IO_ERROR && code == G_IO_ERROR_CANCELLED)
    *doubt = g_strdup (NO_CANCELLATION);
  else if (*doubt == NULL)
    *doubt = find_slip ("error domain", domain, known);

  return mediator_predicate_new_for_error (g_quark_from_string (domain), code);
}

/* `409` or `5xx`. */
static MediatorPredicate *
parse_status (const char *text, GError **error)
{
  guint64 status;

  if (g_ascii_string_to_unsigned (text, 10, 100, 599, &status, NULL))
    return mediator_predicate_new_for_status (status, status);

  if (*text >= '1' && *text <= '5' && g_ascii_strcasecmp (text + 1, "xx") == 0)
    return mediator_predicate_new_for_status ((*text - '0') * 100, (*text - '0') * 100 + 99);

  policy_fail_on (error, text, "is not an HTTP status; write each as in “status 409; status 5xx”");

  return NULL;
}

/* If the term is valid but can never match, @doubt is set to the reason. */
static MediatorPredicate *
parse_term (const char *term, MediatorPredicate *preset, char **doubt, GError **error)
{
  static const char *const cancellations[] = { "CancelledError", "asyncio.CancelledError",
                                               "asyncio.exceptions.CancelledError",
                                               "KeyboardInterrupt", NULL };
  const char *class_name = policy_text_after_word (term, "exception");
  const char *reason = policy_text_after_word (term, "reason");
  const char *domain = policy_text_after_word (term, "error");
  const char *status = policy_text_after_word (term, "status");
  const char *name = class_name != NULL ? class_name : reason;

  if (name != NULL && strpbrk (name, " \t") != NULL)
    {
      policy_fail_on (error, name, TWO_NAMES);
      return NULL;
    }

  /* Format 1 allows a no-break space in a name, so that is only warned of. */
  if (name != NULL && name[policy_text_measure_word (name)] != '\0')
    *doubt = g_strdup ("it " TWO_NAMES);

  if (policy_text_equal (domain != NULL ? domain : term, "g-io-error-cancelled")
      || (class_name != NULL && g_strv_contains (cancellations, class_name)))
    *doubt = g_strdup (NO_CANCELLATION);

  if (preset != NULL && g_ascii_strcasecmp (term, "default") == 0)
    return g_object_ref (preset);
  if (class_name != NULL)
    return mediator_predicate_new_for_exception (class_name);
  if (reason != NULL)
    return parse_reason (reason, doubt);
  if (status != NULL)
    return parse_status (status, error);
  if (g_ascii_isdigit (*term))
    {
      policy_fail_on (error, term, "needs a word before it, as in “status 409; status 5xx”");
      return NULL;
    }

  return domain != NULL ? parse_error (domain, doubt, error) : parse_name (term, error);
}

/* Matches what any plain term does and no `not` term does. With only `not`
 * terms, it starts from the default. That is @preset, or else the strategy's own.
 * For each term that can never match, it adds a warning to @warnings, if that is given. */
MediatorPredicate *
policy_parse_predicate (const char *text,
                        MediatorPredicate *preset,
                        GPtrArray *warnings,
                        GError **error)
{
  g_auto (GStrv) terms = policy_text_split (text);
  g_autoptr (MediatorPredicate) wanted = NULL;
  g_autoptr (MediatorPredicate) unwanted = NULL;

  if (terms[0] == NULL || g_strv_length (terms) > POLICY_MAX_TERMS)
    {
      policy_fail (error, "must have from 1 to %d terms", POLICY_MAX_TERMS);
      return NULL;
    }

  for (guint i = 0; terms[i] != NULL; i++)
    {
      const char *negated = policy_text_after_word (terms[i], "not");
      MediatorPredicate **side = negated != NULL ? &unwanted : &wanted;
      const char *plain = negated != NULL ? negated : terms[i];
      g_autofree char *quoted = policy_text_quote (plain, POLICY_MAX_QUOTED);
      g_autofree char *doubt = NULL;
      g_autoptr (MediatorPredicate) term = parse_term (plain, preset, &doubt, error);
      g_autoptr (MediatorPredicate) earlier = g_steal_pointer (side);

      if (term == NULL)
        return NULL;
      if (doubt != NULL && warnings != NULL)
        g_ptr_array_add (warnings, g_strdup_printf ("%s never matches: %s", quoted, doubt));

      *side = earlier != NULL ? mediator_predicate_or (earlier, term) : g_steal_pointer (&term);
    }

  if (wanted == NULL)
    wanted = preset != NULL ? g_object_ref (preset) : mediator_predicate_new_for_default ();

  return unwanted != NULL ? mediator_predicate_except (wanted, unwanted)
                          : g_steal_pointer (&wanted);
}

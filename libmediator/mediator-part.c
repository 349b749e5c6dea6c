/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "mediator-part-private.h"

#include "mediator-target-private.h"

static void behavior_init (MediatorBehaviorInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (MediatorPart,
                               _mediator_part,
                               G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (MEDIATOR_TYPE_BEHAVIOR, behavior_init))

static void
part_compose (MediatorBehavior *behavior, MediatorRoute *route)
{
  mediator_route_add_step (route, MEDIATOR_PART (behavior)->step, behavior);
}

static GVariant *
part_describe (MediatorBehavior *behavior)
{
  MediatorPart *self = MEDIATOR_PART (behavior);
  const char *name = self->step->prepare == _mediator_part_prepare_aside
                         ? _mediator_object_get_name (self->data)
                         : self->type;

  return g_variant_ref_sink (
      g_variant_new_parsed ("{'name': <%s>, 'type': <%s>}", name, self->type));
}

static void
behavior_init (MediatorBehaviorInterface *iface)
{
  iface->compose = part_compose;
  iface->describe = part_describe;
}

static void
mediator_part_finalize (GObject *object)
{
  MediatorPart *self = MEDIATOR_PART (object);

  if (self->data != NULL)
    self->destroy (self->data);

  G_OBJECT_CLASS (_mediator_part_parent_class)->finalize (object);
}

static void
_mediator_part_class_init (MediatorPartClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mediator_part_finalize;
}

static void
_mediator_part_init (MediatorPart *self)
{
}

MediatorBehavior *
_mediator_part_new (const char *type,
                    const MediatorStepClass *step,
                    gpointer data,
                    GDestroyNotify destroy)
{
  MediatorPart *self = g_object_new (MEDIATOR_TYPE_PART, NULL);

  self->type = type;
  self->step = step;
  self->data = data;
  self->destroy = destroy;

  return MEDIATOR_BEHAVIOR (self);
}

gpointer
_mediator_part_prepare_aside (gpointer part, const MediatorStep *step)
{
  return mediator_route_new_aside (step, MEDIATOR_PART (part)->data);
}

void
_mediator_part_unprepare_aside (gpointer route)
{
  mediator_route_unref (route);
}

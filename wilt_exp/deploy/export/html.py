"""A calculator for the browser, in one file."""

from wilt_exp.deploy.export.document import example, parameters, schema
from wilt_exp.deploy.export.templating import environment, family_templates
from wilt_exp.models.saved import Model


def render(model: Model) -> bytes:
    templates = environment(autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = templates.get_template("calculator.html.jinja").render(
        families=family_templates(model, templates, ".js", "HTML"),
        disclosure=model.classifier.disclosure,
        target=model.frame.target,
        size=model.classifier.size(),
        model={"classes": model.classes, "inputs": schema(model), "example": example(model)}
        | parameters(model),
    )
    return page.encode()
